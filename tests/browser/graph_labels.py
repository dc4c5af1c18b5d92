"""The boxes of a graph's labels as Cytoscape's renderer measured and drew them, and what is wrong with them."""

from itertools import combinations
from math import hypot

MEASURE = """() => {
    const { cy } = document.getElementById("graph")._cyreg;
    cy.elements().boundingBox(); // brings the renderer's measures up to date
    function labelOf(each) {
        if (!each.style("label") || !each.visible() || !each.numericStyle("text-opacity")) return null;
        const { labelX, labelY, labelWidth, labelHeight } = each._private.rscratch;
        const [x, y] = [labelX + each.numericStyle("text-margin-x"), labelY + each.numericStyle("text-margin-y")];
        const padding = 2 * each.numericStyle("text-background-padding");
        return { text: each.style("label"), x, y, width: labelWidth + padding, height: labelHeight + padding };
    }
    const nodes = cy.nodes().map((node) => ({
        name: node.data("name"),
        role: node.data("ring_role"),
        body: { ...node.position(), width: node.width(), height: node.height() },
        label: labelOf(node),
    }));
    return { nodes, edges: cy.edges().map(labelOf).filter(Boolean), seen: cy.extent() };
}"""


def measured(page):
    return page.evaluate(MEASURE)


def gaps(one, other):
    across = abs(one["x"] - other["x"]) - (one["width"] + other["width"]) / 2
    down = abs(one["y"] - other["y"]) - (one["height"] + other["height"]) / 2
    return across, down


def distance(label, body):
    """From a label to the rim of a round node. It is negative if the label covers some of it."""
    across, down = gaps(label, body | {"width": 0, "height": 0})
    return hypot(max(across, 0), max(down, 0)) - body["width"] / 2


def faults(drawing):
    nodes = drawing["nodes"]
    named = [node for node in nodes if node["label"]]
    labels = [node["label"] for node in named] + drawing["edges"]
    found = [f"{a['text']} covers {b['text']}" for a, b in combinations(labels, 2) if max(gaps(a, b)) < 0]
    for node in nodes:
        found += [
            f"{label['text']} covers node {node['name']}" for label in labels if distance(label, node["body"]) < 0
        ]
    for node in named:
        nearest = min(nodes, key=lambda other: distance(node["label"], other["body"]))
        if nearest is not node:
            found.append(f"{node['name']} is named at {nearest['name']}")
    return found


def cut_off(drawing):
    """The names that reach beyond the canvas."""
    seen = drawing["seen"]
    labels = filter(None, (node["label"] for node in drawing["nodes"]))
    return [
        label["text"]
        for label in labels
        for axis, extent in [("x", "width"), ("y", "height")]
        if not seen[f"{axis}1"] + label[extent] / 2 <= label[axis] <= seen[f"{axis}2"] - label[extent] / 2
    ]
