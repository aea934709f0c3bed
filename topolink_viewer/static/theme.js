// Not a module: it must run before the first paint.
document.documentElement.dataset.theme = localStorage.theme ?? "";

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").onclick = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const wanted = (document.documentElement.dataset.theme || system) === "dark" ? "light" : "dark";
    document.documentElement.dataset.theme = localStorage.theme = wanted === system ? "" : wanted;
  };
});
