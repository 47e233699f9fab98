"""What a file is, by how it begins."""

from __future__ import annotations

import re

_EXPORT = "export the model from PyTorch to MLIR or to ONNX"
_DOWNLOAD = "download the raw file, and sign in if the site asks for it"
_BLANK = rb"(?:\xef\xbb\xbf)?\s*+"
_PAGE = f"this is a web page (HTML), not a model; {_DOWNLOAD}"
_STATUS = rb"(?i:[45]\d\d\b|(?:\w+ )?not found|invalid username|access (?:to|denied))"

# The files that people bring by mistake, and what to tell them.
_REFUSED = {
    _BLANK + rb"\Z": "the file is empty",
    rb"version https://git-lfs\.": "this is a Git LFS pointer, not the file; run `git lfs pull`",
    rb"ML\xefR": "this is MLIR bytecode; `mlir-opt`, or your compiler's `-opt`, prints it as text",
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "this text is UTF-32; save it as UTF-8",
    rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}": "this text is UTF-16; save it as UTF-8",
    rb"PK\x03\x04": f"this is a zip archive, as .pt and .pt2 files are; {_EXPORT}",
    rb"\x80[\x02-\x05]": f"this is a pickle, as older .pt files are; {_EXPORT}",
    rb".{4}\0{4}\{\"": f"this is a safetensors file, which holds only weights; {_EXPORT}",
    rb".{4}ORTM": "this is in onnxruntime's own format; give the .onnx file that it was made from",
    rb".{4}TFL3": "this is a TensorFlow Lite model; convert it to ONNX or MLIR",
    rb"GGUF": f"this is a GGUF file, which holds only weights; {_EXPORT}",
    rb"\x89HDF": "this is an HDF5 file, as Keras's .h5 files are; export the model to ONNX",
    rb"\x1f\x8b|\xfd7zXZ|\x28\xb5\x2f\xfd": "this file is compressed; unpack it first",
    _BLANK + rb"<(?i:!doctype\s+html|html)\b": _PAGE,
}
# A log or a bug report may begin like these too, so they only explain why no MLIR was found.
_SUSPECTED = {
    _BLANK + rb"(?:<.{0,2000}?)?<(?i:html|head|body|meta|title|script|div|h1|a href)\b": _PAGE,
    _BLANK + rb"<\?xml": f"this is XML, as a server's error page may be, not a model; {_DOWNLOAD}",
    _BLANK + rb'(?:\[\s*+)?\{\s*+"': "this is JSON, but not an ONNX model",
    rb'.*?\bir_?[vV]ersion"?\s*:': "an ONNX model seems to stand among other text; save it alone",
    _BLANK + _STATUS + rb".{0,500}\Z": f"this is a server's error page, not a model; {_DOWNLOAD}",
}
_FIELD = "(?:ir_?[vV]ersion|opset_?[iI]mport|producer_?[nN]ame)"
# In MLIR, `#` begins an alias and no comment, but no line after one begins like these.
_COMMENTS = r"\ufeff?(?:\s++|#[^\n]*+)*+"
_ONNX_TEXTS = {
    "onnxtxt": _COMMENTS + rf'(?:<{_COMMENTS}\w++\s*+:|[\w"./-]++\s*+\([^%{{]*?\)\s*+=>)',
    "textproto": _COMMENTS + rf"(?:{_FIELD}\s*+[:{{]|graph\s*+:?\s*+\{{)",
    "json": rf'(?s)\ufeff?\s*+\{{\s*+(?=".*?(?<="){_FIELD}"\s*+:)',
}


def _first(messages: dict[bytes, str], content: bytes) -> str | None:
    return next((said for start, said in messages.items() if re.match(start, content, re.S)), None)


def refusal(content: bytes) -> str | None:
    """What the file is, if it is one that we do not read."""
    return _first(_REFUSED, content)


def suspicion(text: str) -> str | None:
    """What a text seems to be that has turned out to be no MLIR."""
    return _first(_SUSPECTED, text[:4096].encode(errors="replace"))


def is_binary_onnx(content: bytes) -> bool:
    """A model begins with its field `ir_version`, whose tag is a backspace, as no text does."""
    return content.startswith(b"\x08")


def onnx_text_form(text: str) -> str | None:
    return next((form for form, start in _ONNX_TEXTS.items() if re.match(start, text)), None)
