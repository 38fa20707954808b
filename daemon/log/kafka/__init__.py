"""The log on Kafka. Importing it imports aiokafka."""

from spanjudge.daemon.log.kafka.log import KafkaLog

__all__ = ["KafkaLog"]
