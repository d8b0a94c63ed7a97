# From the repository's root:
#   docker build -f deploy/Dockerfile --target server -t retinue-server .
#   docker build -f deploy/Dockerfile --target daemon -t retinue-daemon .

FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm run build && find dist -name '*.map' -delete

# The programs are bundled with their dependencies, so there is no node_modules.
FROM node:24-bookworm-slim AS programs
WORKDIR /app
COPY --from=build /source/package.json package.json
COPY --from=build /source/dist dist
RUN chmod +x dist/cli.js && ln -s /app/dist/cli.js /usr/local/bin/retinue
ENV RETINUE_PROBE_HOST=0.0.0.0 RETINUE_PROBE_PORT=9464

# A cloud runtime. Add your own toolchains in an image that starts from this one.
# The first four packages build each run's sandbox. The daemon itself uses git, with LFS and SSH.
FROM programs AS daemon
RUN apt-get update \
  && apt-get install -y --no-install-recommends \
    bubblewrap iproute2 slirp4netns util-linux ca-certificates curl git git-lfs openssh-client procps ripgrep \
  && rm -rf /var/lib/apt/lists/*
ARG TOOLS="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4"
RUN npm install --global --cache /tmp/npm $TOOLS && rm -rf /tmp/npm
RUN mkdir /data && chown 1000:1000 /data
ENV HOME=/data
USER 1000:1000
CMD ["retinue", "daemon", "start", "--foreground"]

# For "retinue admin": keys, backups and restores.
FROM programs AS admin
RUN apt-get update \
  && apt-get install -y --no-install-recommends postgresql-client-15 \
  && rm -rf /var/lib/apt/lists/*
# A new Compose volume takes the owner of the directory that it covers, and "retinue admin keys" writes to these.
RUN mkdir -p /keys/sets && cd /keys/sets \
  # Generated: sets
  && mkdir access agent-config mcp-registry run-scheduler collab repos notifier audit gateway nats postgres redis \
  # End of sets
  && chown -R 1000:1000 /keys
USER 1000:1000
CMD ["retinue", "admin", "--help"]

# Any of the services, by its command.
FROM programs AS server
ENV NODE_ENV=production RETINUE_HOST=0.0.0.0
USER 1000:1000
EXPOSE 7420 7421 9464
CMD ["node", "dist/gateway.js"]
