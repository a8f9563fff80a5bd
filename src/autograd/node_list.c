#include "autograd/node_list.h"

static bool reserve(NodeList *list, Tape *tape, long capacity) {
    const char **names = tape_take(tape, capacity, sizeof(char *));
    Node **nodes = tape_take(tape, capacity, sizeof(Node *));
    if (!names || !nodes)
        return false;
    for (long i = 0; i < list->count; i++) {
        names[i] = list->names[i];
        nodes[i] = list->nodes[i];
    }
    *list = (NodeList){names, nodes, list->count, capacity};
    return true;
}

Node *node_list_add(NodeList *list, const char *name, Node *node) {
    if (list->count < list->capacity || reserve(list, node->tape, 2 * list->count + 32)) {
        list->names[list->count] = name;
        list->nodes[list->count++] = node;
    }
    return node;
}

void node_list_keep(const NodeList *list) {
    for (long i = 0; i < list->count; i++)
        tape_keep(list->nodes[i]);
}

void node_list_store(const NodeList *list, const TensorSet *set) {
    for (long i = 0; i < list->count; i++) {
        Tensor value = node_tensor(list->nodes[i]);
        tensor_copy(tensor_set_find(set, list->names[i]), &value);
    }
}

NodeList node_list_grad(Node *y, const NodeList *wrt) {
    NodeList grads = *wrt;
    if (!reserve(&grads, y->tape, wrt->count))
        return (NodeList){};
    tape_grad(y, wrt->nodes, wrt->count, grads.nodes);
    return grads;
}
