# From the project's root: docker build --file deploy/Dockerfile --tag pitwall .
FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY index.html tsconfig.json vite.config.ts ./
COPY public public
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# Mount a volume here to keep the history, and the credentials that the relay generates.
ENV XDG_STATE_HOME=/state
RUN mkdir /state && chown node /state
VOLUME /state
USER node
EXPOSE 7015 1883
HEALTHCHECK --interval=5s CMD ["node", "--eval", "fetch(`http://127.0.0.1:${process.env.PORT ?? 7015}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["node", "dist/cli/pitwall.js"]
CMD ["serve", "--host", "0.0.0.0"]
