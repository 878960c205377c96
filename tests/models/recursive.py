"""GraphHLDN one node at a time, by recursion and plain autograd.

It takes only the spanning forest and the places where chains split from the schedule.
"""

import torch
import torch.nn.functional as F
from torch import nn

from hldn.trees.schedule import ABSORB, LIGHT, MERGE


def apply(mlp, *inputs):
    first, *others = mlp.layers
    x = first(torch.cat(inputs))
    for layer in others:
        x = layer(F.leaky_relu(x))
    ending = {"linear": nn.Identity(), "relu": F.relu, "norm": lambda x: F.layer_norm(x, x.shape)}
    return [ending[mlp.ending](part) for part in x.split(mlp.width)]


def one_hot(row, features, basic):
    if basic and features.basic is not None:
        return F.one_hot(row[0].long(), features.categories[0]).double()
    ones = [F.one_hot(row[i].long(), size) for i, size in enumerate(features.categories)]
    return torch.cat([*ones, row[len(ones) :]]).double()


def sweep(tree_pass, nodes, edges, schedule):
    """Each root's upward state, and each node's downward state."""
    parent, parent_edge, _ = schedule.forest
    merged_at = list(schedule.operations[MERGE].edges)
    down = {}

    # Each function returns an upward state, and a function that takes the downward one.
    def fold_chain(head):
        chain = [head]
        while schedule.heavy[chain[-1]] >= 0:
            chain.append(schedule.heavy[chain[-1]])
        return fold_segment(chain)

    def fold_segment(chain):
        if len(chain) == 1:
            return fold_node(chain[0])
        cut = max(range(1, len(chain)), key=lambda i: merged_at.index(parent_edge[chain[i]]))
        parts = fold_segment(chain[:cut]), fold_segment(chain[cut:])
        return combine(MERGE, parts, edges[parent_edge[chain[cut]]])

    def fold_node(node):
        own = nodes[node], lambda state: down.__setitem__(node, state)
        light = [c for c in range(len(nodes)) if parent[c] == node and c != schedule.heavy[node]]
        if not light:
            return own
        messages = [combine(LIGHT, [fold_chain(c)], edges[parent_edge[c]]) for c in light]
        total = sum(up for up, _ in messages), lambda state: [send(state) for _, send in messages]
        return combine(ABSORB, [own, total])

    def combine(kind, parts, *edge):
        inputs = [up for up, _ in parts] + list(edge)

        def send_down(state):
            states = apply(tree_pass.down[kind], state, *inputs)
            for (_, send), share in zip(parts, states, strict=True):
                send(share)

        return apply(tree_pass.up[kind], *inputs)[0], send_down

    tops = {}
    for root in schedule.roots:
        tops[root], send_down = fold_chain(root)
        if tree_pass.down:
            send_down(tops[root])
    return tops, down


def predict(model, batch, schedule, basic):
    spec = model.spec
    nodes = [one_hot(row, spec.nodes, basic) @ model.encode_nodes.weight for row in batch.x]
    edges = [one_hot(row, spec.edges, basic) for row in batch.edge_attr]
    for layer in model.local:
        totals = list(nodes)
        for edge, (source, target) in zip(edges, batch.edge_index.T.tolist(), strict=True):
            totals[target] = totals[target] + F.relu(nodes[source] + edge @ layer.edge)
        nodes = [h + apply(layer.mlp, total)[0] for h, total in zip(nodes, totals, strict=True)]
    for tree_pass in model.passes:
        tops, down = sweep(tree_pass, nodes, edges, schedule)
        nodes = [h + down[node] for node, h in enumerate(nodes)] if down else nodes
    if spec.level == "node":
        return torch.stack([apply(model.decoder.mlp, h)[0] for h in nodes])

    sizes = dict(zip(schedule.roots, schedule.sizes, strict=True))
    predictions = []
    for start, stop in zip(batch.ptr.tolist(), batch.ptr.tolist()[1:], strict=False):
        roots = [root for root in tops if start <= root < stop]
        if model.fragments == "largest":
            roots = [max(roots, key=sizes.get)]
        parts = [sum(tops[root] for root in roots)]
        if model.pool:
            size = torch.tensor([stop - start]).double()
            total = torch.cat([sum(nodes[start:stop]), 2.5 * batch.x[start:stop, 2:].sum(0)])
            parts += [torch.asinh(total / 20), total / size, torch.log(size / 20)]
        predictions.append(apply(model.decoder.mlp, *parts)[0])
    return torch.stack(predictions)
