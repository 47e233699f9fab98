"""TOSA. A parameter is named after the attribute that stood for it in older versions."""
