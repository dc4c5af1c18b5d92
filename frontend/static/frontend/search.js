import { suggest } from "./suggestions.js";

suggest(document.getElementById("search"), (hit) => location.assign(hit.url));
