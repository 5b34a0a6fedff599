// Ties the message to this tab's conversation, and keeps it through a change of language until it is sent.
try {
  const key = "cloneapp:message";
  const form = document.getElementById("contact");
  if (form) {
    const fields = [...form.querySelectorAll("[required]")];
    const kept = JSON.parse(sessionStorage.getItem(key) ?? "{}");
    form.elements.after.value ||= sessionStorage.getItem("cloneapp:conversation") ?? "";
    for (const field of fields) field.value ||= kept[field.name] ?? "";
    form.addEventListener("input", () => {
      sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(fields.map(({ name, value }) => [name, value]))));
    });
  } else {
    sessionStorage.removeItem(key);
  }
} catch {
  // There is no storage.
}
