# An image with revdeck and git, for any CI system. Written by `revdeck init --ci docker`.
#
#   docker build --tag revdeck - < revdeck.Dockerfile

FROM rust:@RUST@-bookworm AS build
ARG REVDECK_SOURCE="@SOURCE@"
ARG REVDECK_COMMIT="@COMMIT@"
RUN cargo install --locked --root /opt/revdeck --git "$REVDECK_SOURCE" --rev "$REVDECK_COMMIT" revdeck

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home revdeck
COPY --from=build /opt/revdeck/bin/revdeck /usr/local/bin/revdeck
USER revdeck
WORKDIR /home/revdeck
# No entry point, since CI systems start a shell in the image.
CMD ["revdeck", "review", "--post"]
