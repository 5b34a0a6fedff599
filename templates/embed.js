document.currentScript.owner = {{ owner | tojson }};
{{ script }}
