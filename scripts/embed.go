// Package scripts holds the recipes that evt setup installs beside the skill.
package scripts

import "embed"

// Recipes has the watch-*.sh scripts.
//
//go:embed watch-*.sh
var Recipes embed.FS
