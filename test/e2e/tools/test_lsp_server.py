import json
import subprocess

from support.commands import copy_kernel
from support.tools import BUILD


def test_an_editor_gets_diagnostics_and_hover_text():
    def document(name, text):
        return {
            "textDocument": {
                "uri": f"file:///{name}",
                "languageId": "mlir",
                "version": 1,
                "text": text,
            }
        }

    at_load = {"textDocument": {"uri": "file:///good"}, "position": {"line": 8, "character": 14}}
    requests = [
        {"id": 0, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": document("good", copy_kernel())},
        {
            "method": "textDocument/didOpen",
            "params": document("bad", copy_kernel().replace("UB", "U8")),
        },
        {"id": 1, "method": "textDocument/hover", "params": at_load},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0"} | request) for request in requests]
    stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    output = subprocess.check_output(
        [BUILD / "bin" / "tilewright-lsp-server"], input=stream.encode()
    )
    _, good, bad, hover, _ = (
        json.loads(part.split(b"\r\n\r\n")[1]) for part in output.split(b"Content-Length")[1:]
    )
    assert good["params"]["diagnostics"] == []
    assert bad["params"]["diagnostics"][0]["range"]["start"]["line"] == 3
    assert "asctile.load" in hover["result"]["contents"]["value"]
