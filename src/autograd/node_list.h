/* Named nodes, in order. A list lives in its tape's memory, and {0} is empty. */
#ifndef AUTOGRAD_NODE_LIST_H
#define AUTOGRAD_NODE_LIST_H

#include "autograd/tape.h"
#include "base/tensor_set.h"

typedef struct {
    const char **names;
    Node **nodes;
    long count, capacity;
} NodeList;

/* Returns `node`. The name is borrowed. */
Node *node_list_add(NodeList *list, const char *name, Node *node);

void node_list_keep(const NodeList *list);

/* After a run that kept them: copies each value to the tensor of its name. */
void node_list_store(const NodeList *list, const TensorSet *set);

/* The gradients of y, under the names of `wrt`. */
NodeList node_list_grad(Node *y, const NodeList *wrt);

#endif
