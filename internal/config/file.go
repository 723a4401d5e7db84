package config

import "errors"

func (l *loader) readFile() { l.report(l.file, errors.New("files are not read yet")) }

func (l *loader) overrideTargets() {}
