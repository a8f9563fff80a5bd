#include "models/network.h"

#include "models/state.h"

Network network_new(Tape *tape, TensorSet *state, const char *name, const Architecture *shape,
                    Mode mode) {
    return (Network){.tape = tape,
                     .state = state,
                     .name = name,
                     .shape = shape,
                     .mode = mode,
                     .momentum = 0.1,
                     .truncation = 1};
}

void network_begin_layer(Network *net, const char *layer) {
    net->tape->layer = tape_format(net->tape, "%s.%s", net->name, layer);
}

static Tensor *declare(Network *net, const char *name, Shape shape, Init init) {
    Tape *tape = net->tape;
    Tensor *tensor = state_declare(net->state, name, tape->backend->dtype, shape, net->origin.file,
                                   &tape->error);
    if (tensor && !net->origin.file && !net->state->outline)
        init_fill(tensor, init, net->origin.seed, &tape->workers, &tape->error);
    return tensor;
}

static const char *full_name(const Network *net, const char *layer, const char *part) {
    return tape_format(net->tape, "%s%s%s.%s", net->name, *net->name ? "." : "", layer, part);
}

static Node *find_or_declare(Network *net, const char *name, Shape shape, Init init) {
    Tensor *tensor = tensor_set_find(net->state, name);
    if (!tensor && !tape_failed(net->tape))
        tensor = declare(net, name, shape, init);
    return tensor ? tape_borrow(net->tape, tensor) : &net->tape->placeholder;
}

Node *network_parameter(Network *net, const char *layer, const char *part, Shape shape, Init init) {
    const char *name = full_name(net, layer, part);
    return node_list_add(&net->parameters, name, find_or_declare(net, name, shape, init));
}

Node *network_buffer(Network *net, const char *layer, const char *part, Shape shape, Init init) {
    return find_or_declare(net, full_name(net, layer, part), shape, init);
}

void network_update(Network *net, const char *layer, const char *part, Node *value) {
    node_list_add(&net->updates, full_name(net, layer, part), value);
}

Node *network_running_mean(Network *net, const char *layer, const char *part, Node *buffer,
                           double share, Node *value) {
    Node *kept = op_linear(buffer, 1 - share, 0);
    Node *mean = op_add(kept, op_linear(value, share, 0));
    network_update(net, layer, part, mean);
    return mean;
}

Node *network_output(Network *net, const char *name, Node *x) {
    return node_list_add(&net->outputs, tape_format(net->tape, "%s.%s", net->name, name), x);
}

void network_commit(const Network *net) {
    node_list_store(&net->updates, net->state);
}
