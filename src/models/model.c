#include "models/model.h"

#define ADDRESS(name, model) &(model),

const Model *model_of(const Architecture *shape) {
    static const Model *const MODELS[] = {EACH_MODEL(ADDRESS)};
    return MODELS[shape->model];
}

/* Of OmniGAN's logits, the one for "real". */
Node *model_score(Node *logits) {
    const long *dim = logits->shape.dim;
    return logits->shape.rank == 1 ? logits
                                   : op_reshape(op_slice(logits, 1, dim[1] - 2, 1), SHAPE(dim[0]));
}
