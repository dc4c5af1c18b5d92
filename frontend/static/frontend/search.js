// The search box in the top bar.
import { suggest } from "./suggestions.js";

suggest(document.getElementById("search"), (hit) => location.assign(hit.url));
