"""The IRIs that scenes and queries use, and where they are declared. Importing this loads no RDF library."""

from pathlib import Path

DATA = Path(__file__).parent / "data"
EW = "urn:earwitness:"
SCENE = EW + "scene:"  # a scene and its parts
SHARED = EW + "value:"  # a node that only holds values, such as an estimate, and that scenes share
PREFIXES = {
    "ew": EW,
    "audioset": EW + "audioset:",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "prov": "http://www.w3.org/ns/prov#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
