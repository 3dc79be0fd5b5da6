"""One step that prints each search of the heap, and ends as a pool's worker does: at once."""

import contextlib
import os
import sys

import torch
from support.client import Cudnn, Graph
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel


class Fallback(nn.Module):
    """As PyTorch with its last list of engines: the graph is gone before any plan is tried."""

    def forward(self, x):
        cudnn = Cudnn()
        graph = Graph(cudnn, cudnn.make("cudnnCreate"))
        configs = graph.configs()
        cudnn.cudnnBackendDestroyDescriptor(graph.graph)
        assert not any(map(graph.plan, configs))
        for config in configs:
            cudnn.cudnnBackendDestroyDescriptor(config)
        raise RuntimeError


class Attention(nn.Module):
    def forward(self, x):
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return nn.functional.scaled_dot_product_attention(*[x.half()] * 3)


sys.addaudithook(lambda event, _: event == "gc.get_objects" and print("searched", flush=True))
torch.backends.cudnn.benchmark = "benchmark" in sys.argv
model = nn.Sequential(nn.Conv2d(8, 8, 3), nn.Conv2d(8, 16, 3), nn.Conv2d(16, 8, 3)).cuda()
if "attention" in sys.argv:
    model = nn.Sequential(nn.Conv2d(8, 8, 1), Attention()).cuda()
if "fallback" in sys.argv:
    model = nn.Sequential(nn.ReLU(), Fallback())
with contextlib.suppress(RuntimeError):
    model(torch.zeros(2, 8, 16, 16, device="cuda")).sum().backward()
os._exit(0)
