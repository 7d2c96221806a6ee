# shellcheck shell=bash disable=SC2154
# Watchers and progress bars. vite, vitest, jest, uvicorn and pytest come with base.sh.
node_modules "$tools/watchers" typescript@7.1.2 webpack@5.114.5 webpack-cli@8.0.0 esbuild@0.28.2 nodemon@3.1.15
conda "$tools/bars" python=3.12 tqdm=4.67 ninja=1.13
# Last, so that these programs hide no others.
export PATH=$PATH:$tools/watchers/node_modules/.bin:$tools/bars/bin
