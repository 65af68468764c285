"""ONNX Runtime, which runs the line finder and the recogniser."""

import onnxruntime

Session = onnxruntime.InferenceSession


def session(graph: bytes) -> Session:
    """A network that works in its caller's thread, since callers spread pages over the cores."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every size of page and line.
    options.log_severity_level = 3
    return Session(graph, options, providers=["CPUExecutionProvider"])
