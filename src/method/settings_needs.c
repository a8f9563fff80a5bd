/* Which options do nothing without another. */
#include <string.h>

#include "base/memory.h"
#include "method/augment.h"

const char *settings_unmet_need(const Settings *settings, const char *option) {
    const Architecture *shape = &settings->architecture;
    const Augmentation *augmentation = augmentation_of(settings);
    bool styled = model_of(shape)->style_based, scheduled = augmentation->scheduled;
    const struct {
        bool met;
        const char *need, *options[8];
    } rules[] = {
        {styled, "--model stylegan2", {"mapping-layers", "channel-base", "std-group", "mixing"}},
        {!styled, "--model biggan or omnigan", {"init", "sn-eps", "activation", "embed-dim"}},
        {shape->size == 64, "--size 64", {"embed-dim"}},
        {settings->reg != REG_NONE,
         "--reg an or nice",
         {"noise-blocks", "noise-sites", "beta", "dbeta", "beta-max", "eta"}},
        {settings->reg == REG_NICE, "--reg nice", {"dgamma", "reduction"}},
        {augmentation == &DIFFAUGMENT, "--augment da", {"da-policy"}},
        {augmentation == &ADA || scheduled, "--augment ada or ada-linear", {"ada-p", "ada-target"}},
        {augmentation == &ADA, "--augment ada", {"ada-images"}},
        {scheduled, "--augment ada-linear", {"ada-horizon"}},
        {settings->lecam > 0, "--lecam above 0", {"lecam-decay", "lecam-start"}},
        {settings->r1 > 0, "--r1 above 0", {"r1-every"}},
        {settings->path_length > 0, "--path-length above 0", {"path-every"}},
        {settings->ema_half_life > 0, "--ema-half-life above 0", {"ema-rampup"}},
        {settings->ema_half_life == 0, "--ema-half-life 0", {"ema-decay"}},
    };
    for (long i = 0; i < COUNT_OF(rules); i++)
        for (const char *const *name = rules[i].options; !rules[i].met && *name; name++)
            if (strcmp(*name, option) == 0)
                return rules[i].need;
    return nullptr;
}
