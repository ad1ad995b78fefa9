# One image for `stepwell serve` and `stepwell worker`. Build it from the repository's root:
#   docker build --file deploy/Dockerfile --tag stepwell .
FROM python:3.13-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/stepwell \
    && /opt/stepwell/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[cluster]"

FROM python:3.13-slim-bookworm
# Add here whatever your scripts and coding agents need.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 stepwell \
    && install --directory --owner stepwell /workspace /workspace/.stepwell
COPY --from=build /opt/stepwell /opt/stepwell
ENV PATH=/opt/stepwell/bin:$PATH STEPWELL_WORKSPACE=/workspace
USER stepwell
WORKDIR /workspace
ENTRYPOINT ["stepwell"]
CMD ["worker"]
