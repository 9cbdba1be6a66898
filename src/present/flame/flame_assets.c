#include "base/embed.h"
#include "present/flame/picture.h"

EMBED(flame_css, "web/flame/flame.css");
EMBED(flame_graph_js, "web/flame/graph.js");
EMBED(flame_words_js, "web/flame/words.js");
EMBED(flame_controls_js, "web/flame/controls.js");

const char *const flame_style = flame_css;
const char *const flame_scripts[] = {flame_graph_js, flame_words_js, flame_controls_js, NULL};
