package importer

var EscapeControls = escapeControls
