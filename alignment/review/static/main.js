// The page starts here. It is served by `heocr-tess review`, or is report.html with its lines in it.
import "commands.js";
import { book, load } from "book.js";
import { connect } from "connection.js";
import { offerOldDecisions } from "rescue.js";

if (book.served) {
  connect();
} else {
  load({ lines: [...document.querySelectorAll(".batch")].flatMap((batch) => JSON.parse(batch.textContent)) });
  offerOldDecisions();
}
