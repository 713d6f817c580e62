# From the top of a clone: docker build -f deploy/Dockerfile -t posthorn .
# Debian and not Alpine, since the lock on the data directory is tested only with glibc.
ARG NODE_IMAGE=node:20-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /opt/posthorn
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
COPY console console
RUN npm run build && npm prune --omit=dev --ignore-scripts
# For SFTP in routes.
RUN npm install --prefix /opt/sftp --ignore-scripts --omit=optional ssh2@2.0.0

FROM ${NODE_IMAGE}
COPY --from=build /opt/posthorn/package.json /opt/posthorn/
COPY --from=build /opt/posthorn/node_modules /opt/posthorn/node_modules
COPY --from=build /opt/sftp/node_modules /opt/node_modules
COPY --from=build /opt/posthorn/dist /opt/posthorn/dist
RUN chmod +x /opt/posthorn/dist/cli/main.js \
  && ln -s /opt/posthorn/dist/cli/main.js /usr/local/bin/posthorn \
  && install -d -o node -g node /var/lib/posthorn

ENV POSTHORN_HOST=0.0.0.0 POSTHORN_DATA=/var/lib/posthorn
# A posthorn.yaml that is mounted here is read.
WORKDIR /etc/posthorn
USER node
VOLUME /var/lib/posthorn
EXPOSE 5672 61616 61613 1883 8161
HEALTHCHECK --start-period=5m CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.POSTHORN_PORT ?? 5672}/health/ready`).then((answer) => process.exit(answer.ok ? 0 : 1), () => process.exit(1))"]
ENTRYPOINT ["posthorn"]
CMD ["start"]
