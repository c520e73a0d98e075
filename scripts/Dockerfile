# Build it in an unpacked release. docs/operations.md has the options that the sandbox needs from docker run.
FROM eclipse-temurin:25-jre

# Agents see this image's /usr and /opt, so their toolchains go here too.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 4271 --user-group --create-home --home-dir /var/lib/garage garage \
    && ln -s /opt/garage/bin/garage /usr/local/bin/garage

COPY bin /opt/garage/bin
COPY lib /opt/garage/lib

USER garage
WORKDIR /var/lib/garage
ENV GLORP_DATA_DIR=/var/lib/garage/data
VOLUME /var/lib/garage
EXPOSE 4271

# The first start on a volume makes the start-up cache.
HEALTHCHECK --start-period=2m CMD curl -fs --noproxy '*' http://127.0.0.1:4271/health || curl -fsk --noproxy '*' https://127.0.0.1:4271/health
ENTRYPOINT ["tini", "--", "garage"]
CMD ["serve", "--host", "0.0.0.0"]
