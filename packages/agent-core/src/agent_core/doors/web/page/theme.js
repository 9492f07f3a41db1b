// Not a module: it must run before the first paint.
{
  const root = document.documentElement;
  try {
    root.dataset.theme = localStorage.getItem("agent-core.theme") ?? "system";
  } catch {
    root.dataset.theme = "system";
  }
  addEventListener("DOMContentLoaded", () => {
    for (const radio of document.getElementsByName("theme")) {
      radio.checked = radio.value === root.dataset.theme;
      radio.onchange = () => {
        root.dataset.theme = radio.value;
        localStorage.setItem("agent-core.theme", radio.value);
      };
    }
  });
}
