"""Spark 4's XML source on the order feed at its best: schema given, Parquet out, no archiving.

Usage: python3 peer_spark.py STAGING OUTPUT    (needs pyspark and a Java 17 runtime)
Prints the seconds of the job alone, without the JVM's start.
"""

import sys
import time

from pyspark.sql import SparkSession  # type: ignore[import]
from pyspark.sql import functions as F

SCHEMA = """
_id long, placed string, customer struct<name: string, city: string, postcode: string>,
lines struct<line: array<struct<_no: int, sku: string, description: string, quantity: int,
                                price: struct<_VALUE: string, _currency: string>>>>
"""


def main(staging: str, output: str) -> None:
    spark = (
        SparkSession.builder.master("local[*]")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.memory", "4g")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )
    start = time.monotonic()
    orders = spark.read.format("xml").option("rowTag", "order").schema(SCHEMA).load(staging)
    orders.withColumn("_file", F.input_file_name()).write.mode("overwrite").parquet(output)
    seconds = time.monotonic() - start
    print(f"{seconds:.2f} s, {spark.read.parquet(output).count()} orders")


if __name__ == "__main__":
    main(*sys.argv[1:])
