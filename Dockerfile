FROM python:3.11.13-slim-bookworm

# git and ssh are for the projects that the review UI clones onto the server's own disk.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home prism \
    && install --directory --owner=prism --group=prism --mode=700 \
        /var/lib/prism /var/cache/prism /srv/projects /home/prism/.ssh

COPY . /opt/prism
RUN pip install --no-cache-dir --constraint /opt/prism/constraints.txt /opt/prism

ENV PRISM_HOME=/var/lib/prism \
    PRISM_CACHE=/var/cache/prism \
    PROJECT_ROOT=/srv/projects \
    PYTHONUNBUFFERED=1

USER prism
WORKDIR /opt/prism
EXPOSE 7747
CMD ["prism", "serve", "web", "--host", "0.0.0.0"]
