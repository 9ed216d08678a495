"""What forced aligners write, and their golds. A new one is a module here and a row below."""

from voxeval.converters.reader import Format
from voxeval.model.options import ALIGNMENT

FORMATS = (
    Format("gold-tsv", "gold TSV", (".tsv", ".csv"), "aligners.gold", (ALIGNMENT,)),
    Format("mmif", "MMIF", (".mmif", ".json"), "aligners.mmif", (ALIGNMENT,)),
    Format("gentle", "Gentle JSON", (".json",), "aligners.gentle", (ALIGNMENT,)),
)
