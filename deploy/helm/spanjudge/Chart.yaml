apiVersion: v2
name: spanjudge
description: Judges AI agents from their OpenTelemetry spans, and exports pass rates to Prometheus
type: application
version: 0.1.0
appVersion: 0.1.0
