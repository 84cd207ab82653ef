"""What the detector listens for, and how its scores are read."""

from collections.abc import Iterable

import numpy as np

from earwitness.audio.units import Floats

SPEECH = "Speech"
MUSIC = "Music"
SINGING = "Singing"
ANY_SOUND = "any sound"
OVERLAP = "two voices"
NOTHING = "nothing"  # a stem of noise, or of what leaked from another layer

# The label of each ontology concept, with the classes of clips that teach it.
SOUNDS = {
    "Air conditioning": ["air_conditioner"],
    "Alarm clock": ["clock_alarm"],
    "Baby cry, infant cry": ["crying_baby"],
    "Beep, bleep": ["beep"],
    "Bird vocalization, bird call, bird song": ["chirping_birds"],
    "Boing": ["boing"],
    "Breathing": ["breathing"],
    "Camera": ["camera"],
    "Can opening": ["can_opening"],
    "Cat": ["cat"],
    "Cattle, bovinae": ["cow"],
    "Chainsaw": ["chainsaw"],
    "Cheering": ["cheering"],
    "Children playing": ["children_playing"],
    "Chop": ["chop"],
    "Church bell": ["church_bells"],
    "Clang": ["clang"],
    "Clapping": ["clapping"],
    "Clip-clop": ["hooves"],
    "Clock": ["clock_tick"],
    "Cluck": ["hen"],
    "Coin (dropping)": ["coins"],
    "Computer keyboard": ["keyboard_typing"],
    "Computer mouse": ["mouse_click"],
    "Cough": ["coughing"],
    "Creak": ["door_wood_creaks"],
    "Cricket": ["crickets"],
    "Crow": ["crow"],
    "Crowing, cock-a-doodle-doo": ["rooster"],
    "Dog": ["dog", "dog_bark"],
    "Door": ["door"],
    "Drill": ["drilling"],
    "Drinking": ["drinking_sipping"],
    "Drip": ["water_drops"],
    "Duck": ["duck"],
    "Engine": ["engine", "engine_idling"],
    "Explosion": ["explosion"],
    "Fire": ["crackling_fire"],
    "Fireworks": ["fireworks"],
    "Fixed-wing aircraft, airplane": ["airplane"],
    "Fly, housefly": ["insects"],
    "Frog": ["frog"],
    "Groan": ["groan"],
    "Growling": ["growl"],
    "Gull, seagull": ["gull"],
    "Gunshot, gunfire": ["gun_shot"],
    "Gurgling": ["bubbles"],
    "Hammer": ["hammer"],
    "Helicopter": ["helicopter"],
    "Howl": ["howl"],
    "Jackhammer": ["jackhammer"],
    "Knock": ["door_wood_knock"],
    "Laughter": ["laughing"],
    "Neigh, whinny": ["neigh"],
    "Owl": ["owl"],
    "Pig": ["pig"],
    "Pour": ["pouring_water"],
    "Rain": ["rain"],
    "Rustle": ["rustle"],
    "Sawing": ["hand_saw"],
    "Screaming": ["scream"],
    "Shatter": ["glass_breaking"],
    "Sheep": ["sheep"],
    "Siren": ["siren"],
    "Skidding": ["skid"],
    "Sneeze": ["sneezing"],
    "Snoring": ["snoring"],
    "Splash, splatter": ["splash"],
    "Stream": ["stream"],
    "Telephone bell ringing": ["telephone"],
    "Thump, thud": ["thud"],
    "Thunder": ["thunderstorm"],
    "Toilet flush": ["toilet_flush"],
    "Toothbrush": ["brushing_teeth"],
    "Traffic noise, roadway noise": ["traffic"],
    "Train": ["train"],
    "Vacuum cleaner": ["vacuum_cleaner"],
    "Vehicle horn, car horn, honking": ["car_horn"],
    "Walk, footsteps": ["footsteps"],
    "Washing machine": ["washing_machine"],
    "Waves, surf": ["sea_waves"],
    "Whoosh, swoosh, swish": ["whoosh"],
    "Wind": ["wind"],
}

# The label of each instrument's concept, with the General MIDI programs that play it, counted from 0.
INSTRUMENTS = {
    "Accordion": [21, 23],
    "Acoustic guitar": [24, 25],
    "Banjo": [105],
    "Bass guitar": [33, 34, 35, 36, 37],
    "Bassoon": [70],
    "Cello": [42],
    "Choir": [52, 53],
    "Clarinet": [71],
    "Double bass": [32, 43],
    "Drum kit": [0, 8, 16, 32],  # on the percussion channel
    "Electric guitar": [26, 27, 28, 29, 30],
    "Electric piano": [4, 5],
    "Flute": [72, 73],
    "French horn": [60],
    "Glockenspiel": [9],
    "Harmonica": [22],
    "Harp": [46],
    "Harpsichord": [6],
    "Marimba, xylophone": [12, 13],
    "Oboe": [68, 69],
    "Organ": [16, 17, 18, 19],
    "Piano": [0, 1],
    "Saxophone": [65, 66, 67],
    "String section": [48, 49],
    "Synthesizer": [38, 39, 62, 80, 81, 87, 89, 90],
    "Trombone": [57],
    "Trumpet": [56, 59],
    "Vibraphone": [11],
    "Violin, fiddle": [40, 41, 110],
}
BASS = "Bass (instrument role)"  # its members are never named: a synthesised bass passes for either
# What is named where no member is sure.
FAMILIES = {
    BASS: ["Bass guitar", "Double bass"],
    "Bowed string instrument": ["Cello", "String section", "Violin, fiddle"],
    "Brass instrument": ["French horn", "Trombone", "Trumpet"],
    "Keyboard (musical)": ["Electric piano", "Harpsichord", "Organ", "Piano", "Synthesizer"],
    "Mallet percussion": ["Glockenspiel", "Marimba, xylophone", "Vibraphone"],
    "Plucked string instrument": ["Acoustic guitar", "Banjo", "Electric guitar"],
    "Wind instrument, woodwind instrument": ["Bassoon", "Clarinet", "Flute", "Oboe", "Saxophone"],
}
VOICE_TYPES = ("female", "male")
EMOTIONS = ("neutral", "calm", "bored", "sad", "happy", "surprised", "fearful", "disgusted", "angry")

# The ontology's terms that are estimated from a sound's embedding.
QUALITIES = (
    *("animal-like", "bird-like", "insect-like", "human"),
    *("mechanical", "electronic", "watery", "airy", "natural"),
    *("vocal", "breathy", "motorised", "percussive", "explosive", "scraping"),
    *("crackling", "buzzing", "rumbling", "hissing", "clicking", "wavering"),
    *("metallic", "wooden", "glassy", "tonal", "noisy", "resonant", "periodic"),
    *("low-pitched", "mid-pitched", "high-pitched", "continuous", "intermittent", "impulsive"),
)

DETECTED = (SPEECH, MUSIC, ANY_SOUND, OVERLAP, *SOUNDS)  # the detector's outputs
TRAITS = (SINGING, *INSTRUMENTS, *VOICE_TYPES, *EMOTIONS)  # the portrayer's
OUTPUTS = (*DETECTED, *TRAITS)
NAMES = (*SOUNDS, ANY_SOUND, NOTHING)  # what a stem may be called


def columns(outputs: Iterable[str]) -> list[int]:
    return [OUTPUTS.index(output) for output in outputs]


def confidence(scores: Floats) -> float:
    """One figure for a stretch of scores. The upper quartile looks past its pauses and its edges."""
    return round(float(np.percentile(scores, 75).clip(0, 1)), 3)
