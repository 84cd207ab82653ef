"""What the detector listens for, and how its scores are read."""

import numpy as np

from earwitness.audio.units import Floats

SPEECH = "Speech"
MUSIC = "Music"
ANY_SOUND = "any sound"
OVERLAP = "two voices"
NOTHING = "nothing"  # a stem of noise, or of what leaked from another layer

# The label of each ontology concept, with the ESC-50 and UrbanSound8K classes that teach it.
SOUNDS = {
    "Air conditioning": ["air_conditioner"],
    "Alarm clock": ["clock_alarm"],
    "Baby cry, infant cry": ["crying_baby"],
    "Bird vocalization, bird call, bird song": ["chirping_birds"],
    "Breathing": ["breathing"],
    "Can opening": ["can_opening"],
    "Cat": ["cat"],
    "Cattle, bovinae": ["cow"],
    "Chainsaw": ["chainsaw"],
    "Children playing": ["children_playing"],
    "Church bell": ["church_bells"],
    "Clapping": ["clapping"],
    "Clock": ["clock_tick"],
    "Cluck": ["hen"],
    "Computer keyboard": ["keyboard_typing"],
    "Computer mouse": ["mouse_click"],
    "Cough": ["coughing"],
    "Creak": ["door_wood_creaks"],
    "Cricket": ["crickets"],
    "Crow": ["crow"],
    "Crowing, cock-a-doodle-doo": ["rooster"],
    "Dog": ["dog", "dog_bark"],
    "Drill": ["drilling"],
    "Drinking": ["drinking_sipping"],
    "Drip": ["water_drops"],
    "Engine": ["engine", "engine_idling"],
    "Fire": ["crackling_fire"],
    "Fireworks": ["fireworks"],
    "Fixed-wing aircraft, airplane": ["airplane"],
    "Fly, housefly": ["insects"],
    "Frog": ["frog"],
    "Gunshot, gunfire": ["gun_shot"],
    "Helicopter": ["helicopter"],
    "Jackhammer": ["jackhammer"],
    "Knock": ["door_wood_knock"],
    "Laughter": ["laughing"],
    "Pig": ["pig"],
    "Pour": ["pouring_water"],
    "Rain": ["rain"],
    "Sawing": ["hand_saw"],
    "Shatter": ["glass_breaking"],
    "Sheep": ["sheep"],
    "Siren": ["siren"],
    "Sneeze": ["sneezing"],
    "Snoring": ["snoring"],
    "Thunder": ["thunderstorm"],
    "Toilet flush": ["toilet_flush"],
    "Toothbrush": ["brushing_teeth"],
    "Train": ["train"],
    "Vacuum cleaner": ["vacuum_cleaner"],
    "Vehicle horn, car horn, honking": ["car_horn"],
    "Walk, footsteps": ["footsteps"],
    "Washing machine": ["washing_machine"],
    "Waves, surf": ["sea_waves"],
    "Wind": ["wind"],
}

OUTPUTS = (SPEECH, MUSIC, ANY_SOUND, OVERLAP, *SOUNDS)  # the detector's
NAMES = (*SOUNDS, ANY_SOUND, NOTHING)  # the namer's


def confidence(scores: Floats) -> float:
    """One figure for a stretch of scores. The upper quartile looks past its pauses and its edges."""
    return round(float(np.percentile(scores, 75).clip(0, 1)), 3)
