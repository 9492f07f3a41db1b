"""A Foundry project's files, vector stores and file search tool on loopback, with the service's rules."""

import json
import re
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

KEY = "test-key"
PAGE = 2


class Refused(Exception):
    pass


def require(condition, status=400):
    if not condition:
        raise Refused(status)


class Foundry(ThreadingHTTPServer):
    """A file that holds "corrupt" fails ingestion, and one that holds "forbidden" is refused."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/projects/test"
        self.lock = threading.Lock()
        self.ids = count(1000)
        self.files, self.stores, self.requests = {}, {}, []
        self.outage = lambda request: None

    def texts(self):
        return sorted(file["text"] for file in self.files.values())

    def answer(self, method, path, query, body):
        self.requests.append(f"{method} {re.sub(r'/(vs_|assistant-)[0-9]+', '', path)}")
        if status := self.outage(self.requests[-1]):
            raise Refused(status)
        match method, path.split("/"):
            case "POST", ["files"]:
                name, text = body["file"].get_filename(), body["file"].get_payload(decode=True).decode()
                require(body["purpose"].get_content() == "assistants" and text and "forbidden" not in text)
                require(name.endswith((".md", ".txt", ".pdf", ".docx", ".html")) and len(name) <= 255)
                return self._add(self.files, "assistant-", filename=name.rpartition("/")[2], text=text)
            case "GET", ["files"]:
                return page(self.files, query, most=10_000)
            case "DELETE", ["files", file]:
                require(self.files.pop(file, None), 404)
                return {"id": file, "deleted": True}
            case "POST", ["vector_stores"]:
                return self._add(self.stores, "vs_", name=body["name"], status="completed", files={})
            case "GET", ["vector_stores"]:
                return page(self.stores, query)
            case _, ["vector_stores", store, *rest]:
                require(store in self.stores, 404)
                return self._in_store(method, self.stores[store], rest, query, body)
            case "POST", ["responses"]:
                return self._search(body)
        raise Refused(404)

    def _add(self, table, prefix, **fields):
        key = f"{prefix}{next(self.ids)}"
        return table.setdefault(key, {"id": key, **fields})

    def _in_store(self, method, store, path, query, body):
        files = store["files"]
        match method, path:
            case "GET", []:
                waiting = [file for file in files.values() if file["status"] == "in_progress"]
                for file in waiting:
                    file["status"] = "failed" if "corrupt" in self.files[file["id"]]["text"] else "completed"
                    if file["status"] == "failed":
                        file["last_error"] = {"code": "invalid_file", "message": "The file could not be parsed."}
                return {"id": store["id"], "file_counts": {"in_progress": len(waiting), "total": len(files)}}
            case "DELETE", []:
                return {"id": self.stores.pop(store["id"])["id"], "deleted": True}
            case "POST", ["files"]:
                require(set(body) == {"file_id"})
                require(body["file_id"] in self.files, 404)
                return files.setdefault(body["file_id"], {"id": body["file_id"], "status": "in_progress"})
            case "GET", ["files"]:
                return page(files, query)
            case "DELETE", ["files", file]:
                require(files.pop(file, None), 404)
                return {"id": file, "deleted": True}
        raise Refused(404)

    def _search(self, body):
        [tool] = body["tools"]
        [store] = tool["vector_store_ids"]
        require(body["model"] and tool["type"] == "file_search" and body["store"] is False)
        require(store in self.stores, 404)
        ready = [self.files[key] for key, file in self.stores[store]["files"].items() if file["status"] == "completed"]
        results = [
            {"file_id": file["id"], "filename": file["filename"], "text": file["text"][start : start + 200]}
            for file in ready
            for start in range(0, len(file["text"]), 200)
            if body["input"] in file["text"][start : start + 200]
        ]
        call = {"type": "file_search_call", "id": "fs_1", "status": "completed", "queries": [body["input"]]}
        call["results"] = results if "file_search_call.results" in body.get("include", []) else None
        return {"id": "resp_1", "output": [call] if body.get("tool_choice") == "required" else []}


def page(table, query, most=100):
    require(1 <= int(query.get("limit", 20)) <= most)
    keys = list(table) if query.get("order") == "asc" else list(reversed(table))
    require(query.get("after") in (None, *keys))
    keys = keys[keys.index(query["after"]) + 1 :] if "after" in query else keys
    return {"object": "list", "data": [table[key] for key in keys[:PAGE]], "has_more": len(keys) > PAGE}


class Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        url = urlsplit(self.path)
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        kind = self.headers.get("content-type", "")
        if kind.startswith("multipart/"):
            form = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + raw, policy=policy.HTTP)
            body = {part.get_param("name", header="content-disposition"): part for part in form.iter_parts()}
        else:
            body = json.loads(raw or "{}")
        try:
            require(self.headers.get("authorization") == f"Bearer {KEY}" or self.headers.get("api-key") == KEY, 401)
            with self.server.lock:
                path, query = url.path.partition("/openai/v1/")[2], dict(parse_qsl(url.query))
                status, reply = 200, json.dumps(self.server.answer(self.command, path, query, body))
        except Refused as refusal:
            status, reply = refusal.args[0], json.dumps({"error": {"code": "refused", "message": "Refused."}})
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(reply.encode())

    do_GET = do_POST = do_DELETE = handle_request

    def log_message(self, *arguments):
        pass
