// Follows the stream at a URL with the `eventsource` package, and prints the kind and id of each event.

import { EventSource } from "eventsource";

const source = new EventSource(process.argv[2]);
for (const kind of ["start", "step", "turn"]) {
  source.addEventListener(kind, (event) => console.log(kind, event.lastEventId));
}
process.stdin.on("end", () => source.close()).resume();
