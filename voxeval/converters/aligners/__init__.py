"""What forced aligners write, and their golds. A new one is a module here and a row below."""

from voxeval.converters.reader import BOTH_TASKS, COMMON, Format
from voxeval.model.options import ALIGNMENT

_ALIGNMENT = (ALIGNMENT,)

FORMATS = (
    Format("textgrid", "Praat TextGrid", (".textgrid",), "aligners.textgrid", BOTH_TASKS),
    Format("elan", "ELAN", (".eaf",), "aligners.elan", BOTH_TASKS),
    Format("ctm", "CTM", (".ctm",), "aligners.ctm", _ALIGNMENT),
    Format("mfa-csv", "MFA CSV", (".csv", ".tsv"), "aligners.mfa_csv", _ALIGNMENT),
    Format("mfa-json", "MFA JSON", (".json",), "aligners.mfa_json", _ALIGNMENT),
    Format("timit", "TIMIT", (".wrd", ".phn"), "aligners.timit", _ALIGNMENT),
    Format("buckeye", "Buckeye", (".words", ".phones"), "aligners.buckeye", _ALIGNMENT),
    Format("gold-tsv", "gold TSV", (".tsv", ".csv"), "aligners.gold", _ALIGNMENT),
    Format("mmif", "MMIF", (".mmif", ".json"), "aligners.mmif", _ALIGNMENT),
    Format("gentle", "Gentle JSON", (".json",), "aligners.gentle", _ALIGNMENT),
    Format("words", "a JSON list of words", (".json",), "aligners.word_list", _ALIGNMENT, COMMON),
)
