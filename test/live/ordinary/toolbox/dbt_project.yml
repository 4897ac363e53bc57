name: toolbox
