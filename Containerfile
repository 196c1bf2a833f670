# To use a binary that is already built, lay it out with deploy/lay-out,
# and build with `--build-context files=FOLDER`.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release && deploy/lay-out target/release/tenon /files

FROM scratch AS files
COPY --from=build /files /

FROM scratch
COPY --from=files / /
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV PATH=/usr/local/bin TENON_HOME=/var/lib/tenon
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/tenon"]
CMD ["--help"]
