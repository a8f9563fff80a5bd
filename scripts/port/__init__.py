"""NICE and its networks in PyTorch, sharing no code with the C library.

It computes the goldens, is the benchmark's peer, and shows what a port has to do.

    settings          the options that a case records
    layers            spectral norm, batch norm and attention
    nice              adaptive noise, the consistency term and the controller
    biggan            BigGAN's and OmniGAN's generator and discriminator
    stylegan2_layers  filtered resampling, modulated convolution and minibatch deviation
    stylegan2         StyleGAN2's generator and discriminator
    augment           DiffAugment and ADA
    losses            the adversarial losses and LeCam
    schedules         what moves between steps: their order, ADA's p and the average's decay
    draws             the inputs of a step
    step              the D, G, R1 and path-length steps, and the iteration
    case              case and result files
    pieces            runs a case of one op or block
    replay            runs a case and names its results
    random_case       makes a case for any settings
    timing            the benchmark's PyTorch side
"""
