// The page follows the system's light or dark setting until the button overrides it.

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function setTheme(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  dispatchEvent(new Event("themechange")); // a canvas does not restyle itself
}

setTheme(prefersDark.matches);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener("click", () => {
  setTheme(!document.documentElement.classList.contains("dark"));
});
