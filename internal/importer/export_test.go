package importer

var ReadDefinition = readDefinition
