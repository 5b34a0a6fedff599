AUTHOR = "Ada Example"
SITENAME = "Parcels and queues"
TIMEZONE = "UTC"
THEME = "simple"
MARKDOWN = {"extension_configs": {f"markdown.extensions.{name}": {} for name in ("codehilite", "extra", "meta", "toc")}}
