FROM gcr.io/oss-fuzz-base/base-builder

# The tree to fuzz. To fuzz your own, COPY it to $SRC/tree instead.
ARG TREE_URL=https://github.com/valkey-io/valkey.git
ARG TREE_REF=9.1.2
RUN git clone --depth 1 --branch "$TREE_REF" "$TREE_URL" "$SRC/tree"

COPY . $SRC/hllcheck
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/hllcheck
