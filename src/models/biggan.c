/* Conditional BigGAN: the CIFAR networks at 32 x 32, and the ImageNet ones at 64 x 64. A 1 x 1
 * convolution and channel noise both commute with pooling and upsampling, so they run at the lower
 * resolution. */
#include "models/biggan.h"

enum { MOST_BLOCKS = 5 };

typedef struct {
    int g_blocks, d_blocks, pooling_blocks;
    int g_halvings[MOST_BLOCKS], d_halvings[MOST_BLOCKS]; /* of the width, in each block */
    bool hierarchical; /* each block of G is conditioned on a shared embedding and a chunk of z */
} Layout;

static const Layout *layout_of(const Architecture *shape) {
    static const Layout CIFAR = {3, 4, 2, {0}, {0}, false};
    static const Layout IMAGENET = {4, 5, 4, {0, 1, 2, 3}, {4, 3, 2, 1, 0}, true};
    return shape->size == 64 ? &IMAGENET : &CIFAR;
}

int biggan_blocks(const Architecture *shape) {
    return layout_of(shape)->d_blocks;
}

bool biggan_check(const Architecture *shape, Error *error) {
    long side = shape->attention;
    if (shape->size != 32 && shape->size != 64)
        return FAIL_INPUT(error,
                          "size is %ld, but this model has 32 and 64; stylegan2 goes up to 256",
                          shape->size);
    if (shape->size == 32)
        return !side || FAIL_INPUT(error, "attention needs size 64");
    if (shape->width % 16 != 0)
        return FAIL_INPUT(error, "width is %ld, but at size 64 it must be a multiple of 16",
                          shape->width);
    if (shape->latent_dim < 5)
        return FAIL_INPUT(error,
                          "at size 64, z is cut into 5 chunks, so latent-dim must be at least 5");
    if (side != 0 && side != 8 && side != 16 && side != 32 && side != 64)
        return FAIL_INPUT(error, "attention is %ld, but must be 0, 8, 16, 32 or 64", side);
    long least = side == 64 ? 64 : 4 * side; /* 8 channels, in G at 64 and otherwise in D */
    return shape->width >= least ||
           FAIL_INPUT(error, "attention at %ld needs a width of at least %ld", side, least);
}

static const char *in_block(const Network *net, int block, const char *layer) {
    return tape_format(net->tape, "blocks.%d.0.%s", block - 1, layer);
}

static Node *block_output(Network *net, int block, Node *main, Node *skip) {
    Node *x = network_output(net, tape_format(net->tape, "block.%d", block), op_add(main, skip));
    if (x->shape.dim[1] != net->shape->attention)
        return x;
    return layer_attention(net, tape_format(net->tape, "blocks.%d.1", block - 1), x);
}

Node *biggan_generator_block(Network *net, int block, Node *x, Condition condition) {
    long width = net->shape->width >> layout_of(net->shape)->g_halvings[block - 1];
    Node *main = layer_norm_relu(net, in_block(net, block, "bn1"), x, condition);
    main = layer_conv(net, in_block(net, block, "conv1"), main, width, 3, RESAMPLE_UP);
    main = layer_norm_relu(net, in_block(net, block, "bn2"), main, condition);
    main = layer_conv(net, in_block(net, block, "conv2"), main, width, 3, RESAMPLE_NONE);
    Node *skip = layer_conv(net, in_block(net, block, "conv_sc"), x, width, 1, RESAMPLE_NONE);
    return block_output(net, block, main, op_upsample(skip, 1));
}

Node *biggan_generate(Network *net, Node *z, Node *labels) {
    const Architecture *shape = net->shape;
    const Layout *layout = layout_of(shape);
    long chunk = shape->latent_dim / (layout->hierarchical ? layout->g_blocks + 1 : 1);
    Node *embedded =
        layout->hierarchical ? layer_table(net, "shared", labels, shape->embed_dim) : nullptr;
    z = op_linear(z, net->truncation, 0);
    Node *x = layer_linear(net, "linear", op_slice(z, 1, 0, chunk), 16 * shape->width);
    x = op_channels_last(op_reshape(x, SHAPE(z->shape.dim[0], shape->width, 4, 4)));
    network_output(net, "linear", x);
    for (int block = 1; block <= layout->g_blocks; block++) {
        Condition condition = {.labels = labels};
        if (embedded)
            condition =
                (Condition){.vector = op_concat(embedded, op_slice(z, 1, block * chunk, chunk), 1)};
        x = biggan_generator_block(net, block, x, condition);
    }
    x = layer_norm_relu(net, "output_layer.0", x, (Condition){});
    return op_tanh(layer_conv(net, "output_layer.2", x, 3, 3, RESAMPLE_NONE));
}

static Node *activated(const Network *net, Node *x, Node *scale) {
    return net->shape->activation == ACTIVATION_RELU
               ? op_affine(x, scale, nullptr, RELU)
               : op_softplus(op_affine(x, scale, nullptr, NO_ACTIVATION));
}

/* main: [ReLU], C1, noise, ReLU, C2, [pool], noise.  skip: [pool], CS, noise; or the identity. */
Node *biggan_discriminator_block(Network *net, int block, Node *x, const Noise *noise) {
    const Layout *layout = layout_of(net->shape);
    long width = net->shape->width >> layout->d_halvings[block - 1];
    bool pools = block <= layout->pooling_blocks;
    Node *main = block == 1 ? x : activated(net, x, nullptr);
    main = layer_conv(net, in_block(net, block, "conv1"), main, width, 3, RESAMPLE_NONE);
    main = activated(net, main, noise_at(noise, block, SITE_C1, width));
    main = layer_conv(net, in_block(net, block, "conv2"), main, width, 3,
                      pools ? RESAMPLE_DOWN : RESAMPLE_NONE);
    main = with_noise(main, noise, block, SITE_C2);
    Node *skip = x;
    if (pools || x->shape.dim[3] != width) {
        skip = layer_conv(net, in_block(net, block, "conv_sc"), pools ? op_pool(x, 0.25) : x, width,
                          1, RESAMPLE_NONE);
        skip = with_noise(skip, noise, block, SITE_CS);
    }
    return block_output(net, block, main, skip);
}

Node *biggan_features(Network *net, Node *x, const Noise *noise) {
    for (int block = 1; block <= biggan_blocks(net->shape); block++)
        x = biggan_discriminator_block(net, block, x, noise);
    return op_pixel_sum(activated(net, x, nullptr));
}

/* The projection head: linear(f) + <embedding[label], f>. */
static Node *head(Network *net, Node *f, Node *labels) {
    Node *unconditional = op_reshape(layer_linear(net, "linear", f, 1), SHAPE(f->shape.dim[0]));
    Node *embedded = layer_embedding(net, "embed", labels, f->shape.dim[1]);
    return op_add(unconditional, op_sum(op_multiply(embedded, f), 1));
}

const Model BIGGAN = {.loss = LOSS_HINGE,
                      .check = biggan_check,
                      .blocks = biggan_blocks,
                      .generate = biggan_generate,
                      .features = biggan_features,
                      .head = head};
