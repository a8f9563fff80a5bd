"""The bugs that plant_bugs.py plants, each as an edit to the source of the port.

`first` is the first tensor that the bug changes, reasoned from the order of execution.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bug:
    what: str
    case: str  # a key of plant_bugs.make_cases, or the name of a golden
    first: str
    module: str
    right: str  # occurs exactly once in the module
    wrong: str


BATCH_NORM = "F.batch_norm(x, mean, var, gain, bias, self.training, BN_MOMENTUM, BN_EPS)"
BATCH_VARIANCE = "x.var((0, 2, 3), correction=0, keepdim=True)"
CONVOLUTION = "F.conv2d(x, self.normalised(), self.bias, padding=self.padding)"
POWER_ITERATION = "u = F.normalize(v @ w.T, eps=self.eps)"
SIGMA = "sigma = (v @ w.T @ u.T).squeeze()"
MULTIPLIER = "1 + beta * e for"
RUN_D = "score, features = self.D(x, label, noise)"
COPIED = 'dict(self.G.named_buffers()) if self.settings.model == "stylegan2" else {}'
STEP = "passes = self.step(kind, draws)"
BACKWARD = '(passes[-1].losses["total"] / count).backward()'
ADAM = "torch.optim.Adam(parameters, lr * c, betas, self.settings.adam_eps, decay)"
FLIP = "scaling(1 - 2 * on[0] * uniform_integer(u[0], 0, 1), 1)"
TURN = "rotation(on[1] * uniform_integer(u[1], 0, 3) * math.pi / 2)"
SOFTMAX = "(queries.flatten(2).mT @ keys).softmax(2)"

# Goldens that serve as cases.
OMNI_D, OMNI_G = "step-d-omnigan", "step-g-omnigan-da"
BIG_D, PARTS = "step-d-biggan64", "step-d-accumulate-lecam"
STYLE_D, STYLE_G = "step-d-stylegan2", "step-g-stylegan2-ada"
R1, PATH = "step-r1-stylegan2-ada", "step-path-stylegan2"
STYLE_RUN, OMNI_RUN = "run-stylegan2-ada", "run-omnigan-ada-linear"

# fmt: off
BUGS = [
    Bug("Batch norm divides by the unbiased variance", "d", "out.G.block.1", "layers",
        BATCH_NORM, f"{BATCH_NORM} * (1 - x.shape[1] / x.numel()) ** 0.5"),
    Bug("Batch norm stores the biased variance", "d", "new.G.blocks.0.0.bn1.stored_var", "layers",
        "mean, var = self.stored_mean, self.stored_var",
        "mean, var = self.stored_mean, self.stored_var.clone(); "
        f"self.stored_var.lerp_({BATCH_VARIANCE}.detach().flatten().float(), BN_MOMENTUM)"),
    Bug("Batch norm's momentum weighs the old value", "d", "new.G.blocks.0.0.bn1.stored_mean",
        "layers", "BN_MOMENTUM = 0.1", "BN_MOMENTUM = 0.9"),
    Bug("Batch norm's epsilon is 1e-4", "op-batch_norm", "out.y", "layers",
        "BN_EPS = 1e-5", "BN_EPS = 1e-4"),
    Bug("Batch norm's epsilon is outside the root", "op-conditional_batch_norm", "out.y", "layers",
        BATCH_NORM,
        f"{BATCH_NORM} * ({BATCH_VARIANCE} + BN_EPS).sqrt() / ({BATCH_VARIANCE}.sqrt() + BN_EPS)"),
    Bug("The class gain lacks its 1 +", "d", "out.G.block.1", "layers",
        "gain = 1 + self.gain(", "gain = self.gain("),

    Bug("Spectral norm iterates twice", "d", "out.sigma.G.linear", "layers",
        POWER_ITERATION, f"{POWER_ITERATION}; v = F.normalize(u @ w); {POWER_ITERATION}"),
    Bug("Sigma uses the old u", "d", "out.sigma.G.linear", "layers",
        SIGMA, "sigma = (v @ w.T @ F.normalize(self.u0).T).squeeze()"),
    Bug("u is not stored", "d", "new.G.linear.u0", "layers", "self.u0.copy_(u)", "pass"),
    Bug("u advances between the two branches", "d", "out.sigma.D.blocks.0.0.conv2", "layers",
        "weight = self.normalised()", "return [self(x) for x in xs]"),
    Bug("Fakes and reals take separate passes", "d", "out.sigma.D.blocks.0.0.conv1", "step",
        RUN_D,
        "a, b = (self.D(x[r], label[r], {k: e[:, r] for k, e in noise.items()}) "
        "for r in (slice(len(x) // 2), slice(len(x) // 2, None))); "
        "score, features = torch.cat([a[0], b[0]]), [*map(torch.cat, zip(a[1], b[1]))]"),
    Bug("Sigma is detached", "d", "grad.adversarial.D.embed.weight", "layers",
        "return self.weight / sigma", "return self.weight / sigma.detach()"),
    Bug("The gradient passes through u and v", "d", "grad.adversarial.D.embed.weight", "layers",
        SIGMA, "sigma = (F.normalize(self.u0.clone() @ w) @ w.T).norm()"),

    Bug("Weights are rounded to TF32", "d", "out.G.block.1", "layers",
        CONVOLUTION,
        "F.conv2d(x, (w := self.normalised()) + (w.half() - w).detach(), self.bias, "
        "padding=self.padding)"),
    Bug("Kernels are flipped", "op-spectral_conv", "out.y", "layers",
        CONVOLUTION, CONVOLUTION.replace("normalised()", "normalised().flip(2, 3)")),
    Bug("G's first map is read as channels-last", "d", "out.G.block.1", "biggan",
        ".unflatten(1, (-1, 4, 4))", ".unflatten(1, (4, 4, -1)).permute(0, 3, 1, 2)"),
    Bug("Pooling's backward swaps height and width", "d",
        "grad.adversarial.D.blocks.1.0.conv2.weight", "biggan",
        "[self.pool(h) for h in hs]",
        "[(p := self.pool(h)).detach() + (p - p.detach()).mT if self.number <= 2 else h "
        "for h in hs]"),
    Bug("An in-place ReLU reaches the skip path", "d", "out.D.block.2.1", "biggan",
        "hs = xs if self.number == 1", "hs = xs = xs if self.number == 1"),
    Bug("Features are pooled by mean", "d", "out.f1", "biggan", ".sum((2, 3), ", ".mean((2, 3), "),
    Bug("A NaN gradient is masked to zero", "d", "grad.adversarial.D.linear.weight", "biggan",
        "        if not self.omni:\n            self.embed",
        "        self.linear.weight.register_hook(lambda g: (g * float('nan')).nan_to_num())\n"
        "        if not self.omni:\n            self.embed"),
    Bug("One gradient is 5% too large", "g", "grad.adversarial.G.linear.bias", "biggan",
        "self.chain = [GBlock(",
        "self.linear.bias.register_hook(lambda g: 1.05 * g); self.chain = [GBlock("),

    Bug("Both branches get the same noise", "d", "out.D.block.1.2", "nice",
        MULTIPLIER, "1 + beta * e[[0, 0]] for"),
    Bug("Noise is shared over the batch", "d", "out.D.block.1.1", "nice",
        MULTIPLIER, "1 + beta * e[:, :1] for"),
    Bug("Noise has mean 0", "d", "out.D.block.1.1", "nice", MULTIPLIER, "beta * e for"),
    Bug("Beta is the noise's variance", "d", "out.D.block.1.1", "nice",
        MULTIPLIER, "1 + beta**0.5 * e for"),
    Bug("The skip path shares the main path's noise", "d", "out.D.block.1.1", "biggan",
        "for x in xs]), cs)", "for x in xs]), c2)"),
    Bug("Noise follows the ReLU", "block-d_block_1", "out.y", "biggan",
        "modulate(self.conv1.on_each(hs), c1)\n"
        "        hs = self.conv2.on_each([self.activation(h) for h in hs])",
        "self.conv2.on_each(modulate([self.activation(h) for h in self.conv1.on_each(hs)], c1))"),
    Bug("Every D step reuses the first one's noise", "falling", "out.d2.f1", "replay",
        "    def record(",
        "    draws['d2'] |= {n: e for n, e in draws['d1'].items() if n.startswith('noise')}\n"
        "    def record("),

    Bug("Consistency sums over the features", "d", "loss.consistency", "nice",
        "squares.mean(1) if", "squares.sum(1) if"),
    Bug("Consistency is one mean over fakes and reals", "d", "loss.consistency", "step",
        'per_row[:fakes].mean() + (per_row[fakes:].mean() if kind == "d" else 0)',
        "per_row.mean()"),
    Bug("The consistency weight lacks beta", "d", "loss.total", "step",
        "settings.dgamma * self.beta * consistency", "settings.dgamma * consistency"),
    Bug("Consistency is logged but detached", "d", "grad.D.blocks.3.0.conv2.bias", "step",
        "self.beta * consistency", "self.beta * consistency.detach()"),
    Bug("One branch is detached", "d", "grad.consistency.D.blocks.3.0.conv2.bias", "nice",
        "(f1 - f2).square()", "(f1 - f2.detach()).square()"),
    Bug("Consistency sends no gradient to G", "g", "grad.consistency.G.output_layer.2.bias", "step",
        '[out["f1"], out["f2"]]', "[out[f].detach().requires_grad_() for f in ('f1', 'f2')]"),

    Bug("Gradients are not cleared between steps", "falling", "grad.d2.D.embed.weight", "step",
        "self.adam[network].zero_grad()",  # onto copies, as earlier results alias the gradients
        "for p in self.networks[network].parameters(): "
        "p.grad = None if p.grad is None else p.grad.clone()"),
    Bug("Adam's beta1 is 0.5", "d", "new.adam.D.blocks.0.0.conv1.weight.m", "step",
        "betas = (0.0, ", "betas = (0.5, "),
    Bug("Adam's beta2 is 0.99", "falling", "new.adam.G.linear.weight.v", "step",
        "self.settings.adam_beta2**c", "0.99 if network == 'G' else 0.999"),
    Bug("Adam adds epsilon before the bias correction", "step-d-nice",
        "new.D.blocks.3.0.conv1.bias", "step",
        "self.settings.adam_eps", "self.settings.adam_eps / (1 - 0.999) ** 0.5"),
    Bug("Adam's step count restarts", "rising", "new.adam.G.steps", "case",
        'float(case.get(f"adam.{network}.steps"))',
        "float(case.get('adam.D.steps')) if network == 'D' else 0.0"),
    Bug("D learns at G's rate", "d", "new.D.blocks.0.0.conv1.weight", "step",
        "s.lr_d", "s.lr_g"),

    Bug("r counts positive scores, not signs", "d", "out.r", "step",
        ".detach().sign().double()", ".detach().gt(0).double()"),
    Bug("Beta never falls", "falling", "new.beta", "nice", "else -settings.dbeta", "else 0"),
    Bug("Beta is not clamped", "rising", "new.beta", "nice",
        "min(max(beta, 0.0), settings.beta_max)", "beta"),
    Bug("Beta moves before the G step", "falling", "out.g.f1", "step",
        STEP,
        "self.beta = nice.next_beta(self.beta, torch.cat(signs).mean().item(), settings) "
        f"if kind == 'g' else self.beta; {STEP}"),

    Bug("The averaged generator omits buffers", "falling", "new.G_ema.linear.u0", "step",
        "1.0 if name in copied", "0.0 if name in dict(self.G.named_buffers())"),
    Bug("The averaged generator copies buffers", "falling", "new.G_ema.linear.u0", "step",
        COPIED, "dict(self.G.named_buffers())"),
    Bug("Averaging begins at once", "rising", "new.G_ema.linear.weight", "schedules",
        "if t >= settings.ema_start", "if t >= 0"),

    Bug("The omni loss lacks its 1 +", OMNI_D, "loss.adversarial", "losses",
        "F.pad(torch.stack(sides), (0, 1))", "torch.stack(sides)"),
    Bug("A real image's only positive logit is its class", OMNI_D, "loss.adversarial", "losses",
        " | (index == classes)", ""),
    Bug("OmniGAN's score is the fake logit", OMNI_D, "out.score", "step",
        "[:, settings.classes]", "[:, -1]"),
    Bug("Weight decay is decoupled, as in AdamW", OMNI_D, "new.adam.D.blocks.0.0.conv1.weight.m",
        "step", ADAM, ADAM.replace("Adam(", "AdamW(")),
    Bug("Weight decay spares biases", OMNI_D, "new.adam.D.blocks.0.0.conv1.bias.m", "step",
        "parameters = self.networks[network].parameters()",
        "every = [*self.networks[network].parameters()]; "
        "parameters = [{'params': [p for p in every if p.dim() > 1]}, "
        "{'params': [p for p in every if p.dim() <= 1], 'weight_decay': 0}]"),

    Bug("z's chunk precedes the class embedding", BIG_D, "out.G.block.1", "biggan",
        "[self.shared(label), chunks[i]]", "[chunks[i], self.shared(label)]"),
    Bug("Every block gets the same chunk of z", BIG_D, "out.G.block.2", "biggan",
        "chunks[i]", "chunks[0]"),
    Bug("Attention divides by the root of its depth", "block-attention", "out.y", "layers",
        SOFTMAX, SOFTMAX.replace("@ keys", "@ keys / keys.shape[1] ** 0.5")),
    Bug("Attention's softmax runs over the queries", BIG_D, "out.G.block.2", "layers",
        SOFTMAX, SOFTMAX.replace("softmax(2)", "softmax(1)")),
    Bug("Attention pools by mean", BIG_D, "out.G.block.2", "layers", "max_pool2d", "avg_pool2d"),
    Bug("Branch 2 skips attention", BIG_D, "out.D.block.4.2", "biggan",
        "xs = layer(xs)", "xs = layer(xs[:1]) + xs[1:]"),

    Bug("The parts' gradients are summed", PARTS, "grad.D.embed.weight", "step",
        BACKWARD, BACKWARD.replace(" / count", "")),
    Bug("A part takes consecutive rows of the noise", PARTS, "out.p1.f1", "draws",
        "(sides, count, -1)", "(1, count, -1)"),
    Bug("LeCam lacks its ReLU", PARTS, "loss.p1.lecam", "losses",
        "F.relu(real - fake_anchor), F.relu(real_anchor - fake)",
        "real - fake_anchor, real_anchor - fake"),
    Bug("LeCam pulls each side to its own mean", PARTS, "loss.p1.lecam", "losses",
        "real_anchor, fake_anchor =", "fake_anchor, real_anchor ="),
    Bug("LeCam's means lack the bias correction", PARTS, "loss.p1.lecam", "losses",
        "self.real / self.weight, self.fake / self.weight", "self.real + 0, self.fake + 0"),
    Bug("LeCam joins the loss an iteration late", PARTS, "loss.p1.total", "step",
        ">= settings.lecam_start", "> settings.lecam_start"),

    Bug("z is not normalised", STYLE_D, "out.G.w", "stylegan2", "unit_power(part) for", "part for"),
    Bug("The mapping's biases lack the rate", STYLE_D, "out.G.w", "stylegan2_layers",
        "beta=self.rate, ", ""),
    Bug("w_avg counts the second z too", STYLE_D, "new.G.mapping.w_avg", "stylegan2",
        "w.detach().mean(", "torch.cat([w, w2]).detach().mean("),
    Bug("Mixing cuts a slot early", STYLE_D, "out.G.block.3", "stylegan2", "cut = 1 + ", "cut = "),
    Bug("Styles are always mixed", STYLE_G, "out.G.block.3", "stylegan2",
        "chance < self.mixing", "chance < 1"),
    Bug("toRGB takes its block's last style", PATH, "out.fake", "stylegan2",
        "block.torgb(x, ws[2 * b + 1])", "block.torgb(x, ws[2 * b])"),
    Bug("The upsampling convolution's kernel is flipped", STYLE_D, "out.G.block.2",
        "stylegan2_layers", "weight.transpose(0, 1)", "weight.transpose(0, 1).flip(2, 3)"),
    Bug("The upsampling filter's gain is 2, not 4", STYLE_D, "out.G.block.2", "stylegan2_layers",
        "gain=4", "gain=2"),
    Bug("Demodulation is detached", "block-modulated_conv", "grad.w", "stylegan2_layers",
        "GAIN * demodulation[", "GAIN * demodulation.detach()["),
    Bug("Pixel noise is demodulated too", STYLE_D, "out.G.block.1", "stylegan2_layers",
        "y.add_(GAIN * noise)", "y.add_(GAIN * noise * demodulation[..., None, None])"),
    Bug("D's skip path is not divided by sqrt(2)", STYLE_D, "out.D.block.1.1", "stylegan2",
        "1 / GAIN", "1"),
    Bug("Noise follows the leaky ReLU", STYLE_D, "out.D.block.1.1", "stylegan2",
        "[leaky_(h) for h in modulate(self.conv0.on_each(xs), c1)]",
        "modulate([leaky_(h) for h in self.conv0.on_each(xs)], c1)"),
    Bug("Deviation groups are consecutive", STYLE_D, "out.score", "stylegan2_layers",
        "x.unflatten(0, (size, -1))", "x.unflatten(0, (-1, size)).transpose(0, 1)"),
    Bug("Deviation groups mix fakes and reals", STYLE_D, "out.score", "step",
        "sources=len(images)", "sources=1"),
    Bug("The deviation is unbiased", STYLE_D, "out.score", "stylegan2_layers",
        ".square().mean(0)", ".square().sum(0) / (size - 1)"),
    Bug("D's projection is not scaled", STYLE_G, "out.score", "stylegan2",
        " / math.sqrt(out.shape[1])", ""),

    Bug("R1 is taken after the augmentation", R1, "out.gradient", "step",
        'out["score"].sum(), real,', 'out["score"].sum(), out["augmented"],'),
    Bug("R1 differentiates the mean score", R1, "out.gradient", "step",
        'out["score"].sum()', 'out["score"].mean()'),
    Bug("R1 lacks its interval's factor", R1, "loss.total", "step",
        "self.settings.r1_every * ", ""),
    Bug("The deviation is a constant in R1's second pass", R1, "grad.D.b8.skip.weight",
        "stylegan2_layers", "(variance + EPS).sqrt()",
        "((variance + EPS) / (d := (variance + EPS).sqrt().detach()) / 2 + d / 2)"),
    Bug("A lazy network keeps its whole learning rate", R1, "new.D.b32.fromrgb.weight", "step",
        "lr * c", "lr"),
    Bug("A lazy network keeps its beta2", R1, "new.adam.D.b32.fromrgb.weight.v", "step",
        "adam_beta2**c", "adam_beta2"),
    Bug("The path's direction is not scaled", PATH, "out.length", "step",
        " / self.settings.size", ""),
    Bug("The path length sums over the slots", PATH, "out.length", "step",
        ".sum(2).mean(1)", ".sum(2).sum(1)"),
    Bug("The path penalty uses the old mean", PATH, "out.penalty", "step",
        "self.path_mean = mean.detach()", "self.path_mean, mean = mean.detach(), self.path_mean"),
    Bug("The path's new mean is detached", PATH, "grad.G.synthesis.b32.torgb.affine.bias",
        "step", "(length - mean)", "(length - mean.detach())"),
    Bug("StyleGAN2 trains D first", STYLE_RUN, "out.g.f1", "schedules",
        'g + d if settings.model == "stylegan2" else d + g', "d + g"),
    Bug("StyleGAN2 averages w_avg", STYLE_RUN, "new.G_ema.mapping.w_avg", "step", COPIED, "{}"),
    Bug("The half-life has no ramp-up", STYLE_RUN, "new.G_ema.mapping.embed.weight", "schedules",
        "if settings.ema_rampup > 0", "if False"),

    Bug("DiffAugment shifts the other way", OMNI_G, "out.augmented", "augment",
        "row + down, column + right", "row - down, column - right"),
    Bug("DiffAugment's contrast uses each channel's mean", OMNI_G, "out.augmented", "augment",
        "x.mean((1, 2, 3), ", "x.mean((2, 3), "),
    Bug("DiffAugment's mean is detached", "op-diffaugment", "grad.x", "augment",
        "mean = x.mean(", "mean = x.detach().mean("),
    Bug("ADA's matrices multiply in the other order", "op-ada", "out.y", "augment",
        f"{FLIP}\n        @ {TURN}", f"{TURN} @ {FLIP}"),
    Bug("Each of ADA's rotations has the chance p", "op-ada", "out.y", "augment",
        "1 - math.sqrt(max(0, 1 - p))", "p"),
    Bug("ADA pads by repeating the edge", R1, "out.augmented", "augment",
        'mode="reflect"', 'mode="replicate"'),
    Bug("ADA's grid is half a pixel off", STYLE_G, "out.augmented", "augment",
        "steps) + n - 1", "steps) + n"),
    Bug("ADA turns the hue the other way", STYLE_G, "out.augmented", "augment",
        "+ across *", "- across *"),
    Bug("ADA's p steps by one iteration's images", STYLE_RUN, "new.ada.p", "schedules",
        "direction * images", "direction * reals"),
    Bug("ADA's signs are not reset", STYLE_RUN, "new.ada.signs", "schedules",
        "settings.ada_images), 0.0", "settings.ada_images), signs"),
    Bug("ADA-Linear lags an iteration", OMNI_RUN, "new.ada.p", "schedules",
        "(iteration + 1) / settings", "iteration / settings"),
]
# fmt: on
