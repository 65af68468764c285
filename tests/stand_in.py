"""NLI, the Ben-Yehuda dump, tessdata_best and Wikisource on loopback, with their known faults."""

import hashlib
import io
import json
import re
import threading
import time
import zipfile
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from PIL import Image

TERMS = "https://www.nli.org.il/contenteditors/pages-for-terms-of-use/"
FOOTER = (
    "\n\nאת הטקסט[ים] לעיל הפיקו מתנדבי פרויקט בן־יהודה באינטרנט.  "
    "הכל זמין תמיד בכתובת הבאה:https://benyehuda.org/read/1"
)


def jpeg(image):
    image.save(saved := io.BytesIO(), "JPEG", quality=90)
    return saved.getvalue()


class StandIn(ThreadingHTTPServer):
    SERVICES = {  # noqa: RUF012
        "NLI": "/IIIFv21",
        "DUMP": "/txt.zip",
        "CATALOGUE": "/pseudocatalogue.csv",
        "TESSDATA": "/tessdata_best",
        "WIKISOURCE": "/{host}/w/api.php",
    }

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.documents, self.scans, self.wiki_pages, self.requests = {}, {}, [], []
        self.retry_after = "1"
        self.faults = defaultdict(list)  # A part of a path, and what happens the next times.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add_record(self, record, *volumes, licence="public-domain-free-use"):
        """Several volumes are given by reference, as NLI gives them."""
        sequences = []
        for volume, images in enumerate(volumes):
            path = f"/IIIFv21/NNL_ALEPH21{record[2:]}/sequence/IE{volume}"
            sequence = {"@id": self.url + path, "@type": "sc:Sequence"}
            self.documents[path] = sequence | {"canvases": list(map(self._canvas, images))}
            sequences.append(sequence if len(volumes) > 1 else self.documents[path])
        self.documents[f"/IIIFv21/{record}/manifest"] = {
            "@type": "sc:Manifest",
            "label": f"ספר {record}",
            "license": [TERMS + licence],
            "attribution": ["מאוסף הספרייה הלאומית"],
            "sequences": sequences,
        }

    def _canvas(self, image):
        name = f"FL{len(self.scans) + 1}"
        self.scans[name] = image
        service = f"{self.url}/IIIFv21/{name}"
        resource = {"@id": f"{service}/full/max/0/default.jpg", "service": {"@id": service}}
        return {
            "label": "../../escape",
            "width": 9999,
            "height": 9,
            "images": [{"resource": resource}],
        }

    def add_dump(self, works):
        """Works are (folder, id, edition, text). Returns the zip's checksum."""
        rows = ["ID,path,title,source_edition"]
        with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
            for folder, work, edition, text in works:
                archive.writestr(f"txt/{folder}/m{work}.txt", text + FOOTER)
                rows.append(
                    f'{work},/{folder}/m{work},כותר,"{edition.replace(chr(34), chr(34) * 2)}"'
                )
        self.documents["/txt.zip"] = saved.getvalue()
        self.documents["/pseudocatalogue.csv"] = "\n".join(rows).encode()
        return hashlib.sha256(saved.getvalue()).hexdigest()

    def add_wiki_page(self, file, number, revision, image, text, quality=4):
        path = f"/thumb/6/{revision}.pdf/page{number}-{{}}px-{revision}.pdf.jpg".format
        self.documents |= dict.fromkeys(map(path, (960, 1280, 2000)), jpeg(image))
        host = f"//127.0.0.1:{self.server_port}"
        self.wiki_pages.append(
            {
                "pageid": revision,
                "title": f"עמוד:{file}/{number}",
                "proofread": {"quality": quality},
                "revisions": [{"revid": revision}],
                "imagesforpage": {"thumbnail": host + path(1280), "fullsize": host + path(2000)},
                "html": '<div class="prp-page-qualityheader quality4">דף זה עבר הגהה</div>'
                f'<div class="pagetext"><p>{text}</p></div>',
            }
        )

    def answer(self, path, query):
        if path in self.documents:
            return 200, self.documents[path]
        if path.endswith("/w/api.php"):
            return 200, self._wiki(query)
        if not (asked := re.fullmatch(r"/IIIFv21/(FL\d+)/(info\.json|full/(\d+|max),?/.*)", path)):
            return 404, b"<html>Not found</html>"
        image = self.scans[asked[1]]
        if asked[2] == "info.json":
            return 200, {"width": image.width, "license": TERMS + "nli-copying-prohibited"}
        width = image.width if asked[3] == "max" else int(asked[3])
        if width > image.width:
            return 403, b"<error>Forbidden</error>"
        return 200, jpeg(image.resize((width, image.height * width // image.width), Image.LANCZOS))

    def _wiki(self, query):
        revisions = {str(page["pageid"]): page for page in self.wiki_pages}
        if query["action"] == "parse":
            return {"parse": {"text": revisions[query["oldid"]]["html"]}}
        if "list" in query:
            file = query["prppiititle"].partition(":")[2]
            pages = [{"title": page["title"]} for page in self.wiki_pages if file in page["title"]]
            return {"query": {"proofreadpagesinindex": pages}}
        wanted = (query.get("titles") or query["revids"]).split("|")
        pages = [page for key, page in revisions.items() if {key, page["title"]} & set(wanted)]
        gone = {key: {"revid": key} for key in wanted if "revids" in query and key not in revisions}
        return {"query": {"pages": pages[::-1], "badrevids": gone}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        self.server.requests.append((address.path, self.headers["User-Agent"], time.monotonic()))
        status, body = self.server.answer(address.path, dict(parse_qsl(address.query)))
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        waiting = (
            faults for part, faults in self.server.faults.items() if part in self.path and faults
        )
        fault = next(waiting, [None]).pop(0) if status == 200 else None
        if isinstance(fault, int):
            status, body = fault, b"<html>Trouble</html>"
        body = {"html": b"<html>Just a moment</html>", "short": body[: len(body) // 2]}.get(
            fault, body
        )
        self.send_response(status)
        self.send_header("Content-Length", str(10**12 if fault == "huge" else len(body)))
        if status == 429:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        if fault == "trickle":
            return self._trickle(body)
        self.wfile.write(
            body[: len(body) // 2] if fault == "cut" else body + b" " * 70000 * (fault == "huge")
        )

    def _trickle(self, body):
        with suppress(ConnectionError):
            for byte in body:
                self.wfile.write(bytes([byte]))
                time.sleep(0.01)

    def log_message(self, *_):
        pass
