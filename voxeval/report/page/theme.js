// The page follows the system's light or dark setting until the button overrides it.

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => memory.values.isDark ?? prefersDark.matches;

function applyTheme() {
  document.documentElement.classList.toggle("dark", isDark());
  dispatchEvent(new Event("themechange")); // a canvas does not restyle itself
}

applyTheme();
prefersDark.addEventListener("change", applyTheme);
byId("theme").addEventListener("click", () => {
  memory.set("isDark", !isDark());
  applyTheme();
});
