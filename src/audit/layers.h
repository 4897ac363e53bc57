/*
 * layers.h
 *		The layers of a project, such as staging and marts, and which one a model is in.
 */
#ifndef DBT_STATE_LAYERS_H
#define DBT_STATE_LAYERS_H

#include "artifact/artifact.h"

/* The rules on the flow of data tell only these kinds of layer apart. */
typedef enum LayerRole
{
	LAYER_STAGING,
	LAYER_DOWNSTREAM, /* intermediate and marts */
	LAYER_OTHER
} LayerRole;

typedef struct Layer
{
	Str name;
	LayerRole role;
	Str folder;		/* empty if it has none */
	List *prefixes; /* C strings; NIL if any name will do */
} Layer;

/*
 * A list of the default Layers, as changed and added to by the "layers" of a config, which may
 * be missing.  Raises for a mistake in that.
 */
extern List *read_layers(const Identity *identity, Json configured);

/* These return NULL if no layer fits.  The longest prefix wins, and the innermost folder. */
extern const Layer *layer_by_prefix(const List *layers, Str name);
extern const Layer *layer_by_folder(const List *layers, Str directory);

/* The layer of a model that neither its name nor its folder places. */
extern const Layer *fallback_layer(const List *layers);

#endif
