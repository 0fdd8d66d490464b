# EXTRAS=postgres,baselines adds torch, whose wheels bring their own CUDA libraries.
FROM python:3.12-slim AS build
ARG EXTRAS=postgres
RUN python -m venv /opt/hdrboard
WORKDIR /source
COPY . .
RUN /opt/hdrboard/bin/pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home hdrboard && install -d -o hdrboard -m 700 /data
COPY --from=build /opt/hdrboard /opt/hdrboard
ENV PATH=/opt/hdrboard/bin:$PATH HDRBOARD_DATA=/data
USER 10001
WORKDIR /home/hdrboard
EXPOSE 8000
CMD ["hdrboard", "serve", "--host", "0.0.0.0"]
