document.currentScript.owner = {{ owner | tojson }};
document.currentScript.origins = {{ settings.embed_origins | tojson }};
{{ script }}
